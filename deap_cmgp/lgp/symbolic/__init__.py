"""Programs as SymPy expressions. `lgp.formulas` imports this on first use."""
