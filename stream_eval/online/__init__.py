"""Parts for users of River: a metric, drift detectors and a rolling-origin backtest."""
