"""The default learner: a short list of rules, whose numbers are fitted together."""
