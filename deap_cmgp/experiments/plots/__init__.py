"""Pictures. Each `plot_` function draws on a matplotlib `Axes`, or on a new one, and returns it."""
