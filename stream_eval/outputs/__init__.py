"""Tables turned into what people and programs read: terminal, Prometheus and HTML."""
