"""The operators of the thesis's stream methods (its chapter 4)."""
