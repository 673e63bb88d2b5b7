"""The runtime that reads Kafka, and keeps its state there. `runtime` gives the overview."""
