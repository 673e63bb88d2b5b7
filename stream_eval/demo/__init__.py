"""A simulated fleet, its forecasters, and the two ways to run them: locally or into Kafka."""
