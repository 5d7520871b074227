"""An invented shop: its customers, orders, talk and tools, all drawn from a seeded generator."""
import re
from random import Random
from typing import Any

Json = dict[str, Any]

FIRST_NAMES = ("Imogen Tariq Mei Lucas Priya Noah Fatima Oliver Yuki Amara Diego Hannah Kwame Sofia Ivan Chloe Omar "
               "Ingrid Mateo Aisha Ethan Leila Raj Nora").split()
LAST_NAMES = ("Okafor Nguyen Schmidt Patel Garcia Kowalski Haddad Tanaka Johansson Murphy Rossi Mensah Silva Cohen "
              "Petrov Larsen Dubois Khan Moreno Walker Chen Novak").split()
STREETS = "Maple Cedar Harbor Juniper Lakeview Orchard Willow Sunset Highland Chestnut".split()
TOWNS = [("Austin", "TX", 787), ("Denver", "CO", 802), ("Seattle", "WA", 981), ("Chicago", "IL", 606)]
PRODUCTS = ("kettle toaster skillet blender colander grater teapot whisk saucepan griddle juicer steamer ladle "
            "stockpot grinder thermometer").split()
FINISHES = "steel copper enamel ceramic glass bamboo matte compact large".split()
STATUSES = "pending packed shipped delivered returned".split()

# In a sentence, (a|b) is either, and {name} is a fact of the conversation.
ASKS = [
    "(Hi|Hello|Good morning|Sorry to bother you), I (need|would like|was hoping) to (return|exchange|ask about) the "
    "{product} (from|in) order {order}.",
    "(It|The box|The lid|One handle) (arrived|turned up|was delivered) (cracked|dented|scratched|late|already open), "
    "and I (only noticed|found out|saw it) (yesterday|this morning|on {date}).",
    "(Could|Can|Would) you (check|tell me|confirm) (when|whether|how) the (refund|replacement|parcel|credit) "
    "(will arrive|was sent|can be tracked)?",
    "(Yes|Sure|All right|Fine), (please go ahead|that works for me|let's do that), (as long as|provided that) "
    "(there is no fee|it comes before {date}|I get the ${amount} back).",
    "I (thought|was told|read) that (shipping|the warranty|a second attempt) (was included|lasts two years|is free) "
    "for (members|orders over ${amount}).",
]
DETAILS = ["My name is {name}, and my email is {email}.", "You can reach me on {phone}.",
           "Please send it to {street}, {town}."]
REPLIES = [
    "(Thank you|Thanks for waiting|I understand|I'm sorry about that), {first}.",
    "I (have found|looked up|can see) order {order}, which (was placed|left our warehouse|was updated) on {date} and "
    "(includes|contains|lists) the {product} at ${amount}.",
    "(Under|According to) our (returns|delivery|warranty) policy, (you can choose|we can offer|you are entitled to) "
    "(a full refund|a replacement|store credit) (within|for up to) (14|30|60) days of (delivery|purchase).",
    "\n\n- **Item:** {product}\n- **(Price|Refund|Difference):** ${amount}\n- **(Expected|Shipped|Due):** {date}\n\n",
    "The (refund|credit|adjustment) of ${amount} (will go|goes|has been sent) to your (original payment method|gift "
    "card), and (usually takes|should appear in) (3 to 5|5 to 7) business days.",
    "(Would you like me to|Shall I|Do you want me to) (proceed|arrange a collection|look for another {product})? "
    "(Please confirm|Let me know|Reply yes) (and I will take care of it|if anything looks wrong).",
]
RULES = [
    "(Before|After|While) (changing|cancelling|refunding|exchanging) (an order|a gift|a bundle|a subscription), "
    "(list the details|state the total|explain the fee) and (obtain explicit confirmation|wait for the customer).",
    "(Never|Do not) (promise|invent|estimate|disclose) (a delivery date|stock levels|a discount|internal notes) "
    "(unless|except when) (a tool returned it|the policy allows it|a supervisor has agreed).",
    "If (an item|a parcel|a payment) is (damaged|missing|delayed|disputed) for more than (two|five|ten) days, "
    "(offer a replacement|transfer the customer to a colleague|refund the postage) (first|at no charge).",
]

# name: (method, path, parameters). A parameter goes in the path, or else in the body.
ROUTES = {
    "get_customer": ("GET", "/customers/{customer_id}", ["customer_id"]),
    "get_order": ("GET", "/orders/{order_id}", ["order_id"]),
    "search_products": ("GET", "/products?q={query}", ["query"]),
    "refund_order": ("POST", "/refunds", ["order_id", "amount", "reason"]),
    "change_address": ("PUT", "/orders/{order_id}/address", ["order_id", "address"]),
}


def sentence(random: Random, pattern: str, facts: Json) -> str:
    def either(choice: re.Match[str]) -> str:
        return random.choice(str(choice[1]).split("|"))

    return re.sub(r"\(([^)]*)\)", either, pattern).format_map(facts)


def date(random: Random) -> str:
    return f"2026-{random.randint(1, 12):02}-{random.randint(1, 28):02}"


def amount(random: Random) -> float:
    return random.randint(500, 25_000) / 100


def order_id(random: Random) -> str:
    return f"W{random.getrandbits(24):06X}"


def customer(random: Random) -> Json:
    first, last = random.choice(FIRST_NAMES), random.choice(LAST_NAMES)
    city, state, zip_start = random.choice(TOWNS)
    return {"id": f"cus_{random.getrandbits(40):010x}", "name": {"first_name": first, "last_name": last},
            "email": f"{first}.{last}{random.randint(1, 9999)}@mail.test".lower(),
            "phone": f"+1 {random.choice([206, 303, 312, 512])} 555 01{random.randint(0, 99):02}",
            "dob": f"{random.randint(1950, 2004)}{date(random)[4:]}",
            "address": {"address1": f"{random.randint(1, 999)} {random.choice(STREETS)} Street", "city": city,
                        "state": state, "zip": f"{zip_start}{random.randint(1, 40):02}", "country": "USA"}}


def product(random: Random) -> Json:
    return {"sku": f"K-{random.randint(100, 999)}", "title": f"{random.choice(FINISHES)} {random.choice(PRODUCTS)}",
            "price": amount(random), "quantity": random.randint(1, 9), "restocked": date(random)}


def order(random: Random, id_: str, items: int) -> Json:
    return {"order_id": id_, "status": random.choice(STATUSES), "placed": date(random), "total": amount(random),
            "items": [product(random) for _ in range(items)]}


def route(name: str, arguments: Json) -> tuple[str, str, Any]:
    """The method, target and body of a tool's call."""
    method, path, _ = ROUTES[name]
    body = {key: value for key, value in arguments.items() if f"{{{key}}}" not in path}
    return method, path.format_map(arguments), body or None


def rules(seed: int, count: int) -> str:
    random = Random(seed)
    return "\n".join("- " + sentence(random, random.choice(RULES), {}) for _ in range(count))


PROMPT = "You are the support agent of a kitchen shop. Follow these rules.\n\n" + rules(0, 56)
TOOLS = [{"type": "function", "function": {
    "name": name, "description": rules(number, 1),
    "parameters": {"type": "object", "required": keys, "properties": {key: {"type": "string"} for key in keys}}}}
    for number, (name, (_, _, keys)) in enumerate(ROUTES.items(), 1)]
