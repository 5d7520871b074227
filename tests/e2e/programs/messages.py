"""The protobuf message of the tests' gRPC service: {1: amount below 128, 2: "EUR"}."""


def order(amount):
    return bytes([0x08, amount, 0x12, 3]) + b"EUR"


def amount_of(message):
    return message[1]
