"""From predictions and actuals to the additive parts of every score."""
