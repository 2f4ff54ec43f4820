"""From tables to the inputs that learners take."""
