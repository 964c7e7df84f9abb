"""Write customers.csv: 1,000 synthetic customers of a phone company that does not exist.

The chance of leaving rises with a monthly plan, support calls, a high fee and a complaint, and
falls with years as a customer. Region, payment, age and data used have no effect.
"""

import csv
import math
import random
from datetime import date, timedelta
from pathlib import Path

FEES = {"monthly": 48, "one year": 41, "two years": 35}
RISKS = {"monthly": 1.3, "one year": 0.0, "two years": -1.0}
REGIONS = ["North", "South", "East", "West"]
PAYMENTS = ["card", "direct debit", "invoice", ""]
TOPICS = ["the signal", "the app", "my last bill", "the help desk", "roaming", "the new router"]
TIMES = ["this month", "since the update", "at weekends", "at home", "while abroad", "so far"]
COMPLAINTS = ["unhappy with", "let down by", "tired of trouble with"]
REMARKS = ["pleased with", "no problems with", "curious about", "impressed by"]


def customer(number: int, rng: random.Random) -> dict[str, object]:
    plan = rng.choices(list(FEES), [5, 3, 2])[0]
    days = rng.randrange(30, 2200)
    fee = rng.gauss(FEES[plan], 9)
    calls = int(rng.expovariate(0.55))
    complains = rng.random() < 0.25
    risk = RISKS[plan] + 0.45 * calls + 0.04 * (fee - 42) + 1.2 * complains - days / 1100 - 1.9
    opinion = rng.choice(COMPLAINTS if complains else REMARKS).capitalize()
    comment = f"{opinion} {rng.choice(TOPICS)}, {rng.choice(TIMES)}"
    return {
        "customer_id": f"C{number:05}",
        "signed_up": date(2025, 1, 1) - timedelta(days),
        "region": rng.choice(REGIONS),
        "plan": plan,
        "payment": rng.choices(PAYMENTS, [9, 7, 3, 1])[0],
        "age": rng.randint(18, 84) if rng.random() > 0.06 else "",
        "monthly_fee": f"{fee:.2f}",
        "support_calls": calls,
        "data_used_gb": f"{rng.lognormvariate(2, 0.8):.1f}" if rng.random() > 0.04 else "",
        "last_comment": comment if rng.random() > 0.15 else "",
        "churned": "yes" if rng.random() < 1 / (1 + math.exp(-risk)) else "no",
    }


def write(path: Path) -> None:
    rng = random.Random(0)
    rows = [customer(number, rng) for number in range(1001, 2001)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    write(Path(__file__).with_name("customers.csv"))
