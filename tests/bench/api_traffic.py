"""Traffic with no model in it: many small exchanges, or a few large ones."""
from random import Random
from typing import Any, Iterator

import messages
import shop
from packets import Exchange

CLIENTS = ["curl/8.5.0", "okhttp/4.12.0", "python-requests/2.31.0", "Go-http-client/1.1"]
LARGE_BODY = 1_000_000


def small_exchange(random: Random) -> tuple[str, str, Any, str, Any]:
    """The method, target, body, status and answer. One in ten holds personal data."""
    id_, kind = shop.order_id(random), random.random()
    if kind < 0.4:
        return "GET", f"/orders/{id_}", None, "200 OK", shop.order(random, id_, 1)
    if kind < 0.65:
        target = f"/products?q={random.choice(shop.PRODUCTS)}&page={random.randint(1, 40)}"
        return "GET", target, None, "200 OK", [shop.product(random)]
    if kind < 0.85:
        item = {"sku": f"K-{random.randint(100, 999)}", "quantity": random.randint(1, 9)}
        return "POST", f"/carts/{id_}/items", item, "201 Created", {**item, "total": shop.amount(random)}
    if kind < 0.9:
        return "DELETE", f"/carts/{id_}", None, "404 Not Found", {"error": f"there is no cart {id_}"}
    customer = shop.customer(random)
    return "GET", f"/customers/{customer['id']}", None, "200 OK", {k: customer[k] for k in ["id", "name", "email"]}


def small_traffic(count: int) -> Iterator[Exchange]:
    random, now = Random(1), 0.0
    for mark in range(1, count + 1):
        now += random.expovariate(50)
        method, target, body, status, answer = small_exchange(random)
        request = messages.request(method, "agent.test", target, f"user-agent: {random.choice(CLIENTS)}\r\n", body)
        yield Exchange("agent.test", now, now + random.uniform(0.005, 0.2), request,
                       messages.response(mark, now, answer, status))


def large_traffic(count: int) -> Iterator[Exchange]:
    """By turns, an upload of prose and an export of records. Each is one JSON body of 1 MB."""
    random = Random(2)

    def paragraph() -> str:
        facts = {"first": random.choice(shop.FIRST_NAMES), "order": shop.order_id(random), "date": shop.date(random),
                 "product": random.choice(shop.PRODUCTS), "amount": shop.amount(random)}
        return " ".join(shop.sentence(random, pattern, facts) for pattern in random.sample(shop.REPLIES + shop.ASKS, 6))

    def record() -> shop.Json:
        return {**shop.order(random, shop.order_id(random), 8), "customer": shop.customer(random)}

    for mark in range(1, count + 1):
        upload, now = mark % 2 == 1, mark * 60.0
        parts: list[Any] = []
        size = 0
        while size < LARGE_BODY:
            parts.append(paragraph() if upload else record())
            size += len(messages.compact(parts[-1]))
        if upload:
            request = messages.request("POST", "agent.test", "/documents", "", {"text": "\n\n".join(parts)})
        else:
            request = messages.request("GET", "agent.test", f"/exports/{mark}", "")
        yield Exchange("agent.test", now, now + 1, request,
                       messages.response(mark, now, {"stored": True} if upload else {"orders": parts}))
