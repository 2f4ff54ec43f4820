"""The labs as files: where they are, their cells and exercises, and grading."""
