"""Messages, as Kafka and HTTP carry them: to the engine's columns and back."""

from stream_eval.messages.decoder import Decoded, Decoder, message_outcomes
from stream_eval.messages.encoder import encode_messages
from stream_eval.messages.rejection import Rejection

__all__ = ["Decoded", "Decoder", "Rejection", "encode_messages", "message_outcomes"]
