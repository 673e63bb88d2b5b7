"""The River loop behind kafka-python: BROKER PREDICTIONS ACTUALS PAIRS."""

import gc
import json
import sys

from kafka import KafkaConsumer, TopicPartition

from benchmarks.peers.river_loop import RiverLoop

if __name__ == "__main__":
    broker, predictions, actuals, pairs = sys.argv[1:]
    gc.disable()  # see `river_loop.without_cycle_collection`
    loop = RiverLoop()
    consumer = KafkaConsumer(
        bootstrap_servers=broker, auto_offset_reset="earliest", max_poll_records=10_000
    )
    consumer.assign(
        [
            TopicPartition(topic, number)
            for topic in (predictions, actuals)
            for number in consumer.partitions_for_topic(topic)
        ]
    )
    while loop.pairs < int(pairs):
        for partition, records in consumer.poll(timeout_ms=1000).items():
            add = loop.add_prediction if partition.topic == predictions else loop.add_actual
            for record in records:
                add(json.loads(record.value))
    print(json.dumps(loop.scores.mae_by_horizon()), flush=True)
    sys.stdin.read()  # until the benchmark has read this process's CPU time
