from tests.support.kafka_traffic import Traffic, produce
from tests.support.kafka_workers import wait_for_scores


def test_live(topics, work):
    worker = work(topics).ready()
    traffic = Traffic()
    produce(topics, traffic.steps(100))
    wait_for_scores([worker], traffic.expected())
    traffic.assert_dead_letters(topics)
    worker.stop()
    wait_for_scores([work(topics)], traffic.expected())
