"""Speed, memory and calibration, each measured against a peer or a known answer."""
