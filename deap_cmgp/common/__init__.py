"""What the learners share: selection, variation, and the ties from a team to its user."""
