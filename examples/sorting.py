"""Time four ways to sort on this machine, and learn which to use: python examples/sorting.py"""

import heapq
import random
import timeit
from collections import Counter
from itertools import pairwise

import kdplan


def insertion_sort(items):
    items = list(items)
    for end, item in enumerate(items):
        while end and items[end - 1] > item:
            items[end] = items[end - 1]
            end -= 1
        items[end] = item
    return items


def merge_sort(items):
    if len(items) < 2:
        return list(items)
    half = len(items) // 2
    return list(heapq.merge(merge_sort(items[:half]), merge_sort(items[half:])))


def quick_sort(items):
    if len(items) < 2:
        return list(items)
    pivot = items[len(items) // 2]
    less, more = [x for x in items if x < pivot], [x for x in items if x > pivot]
    return quick_sort(less) + [pivot] * (len(items) - len(less) - len(more)) + quick_sort(more)


def counting_sort(items):
    counts = Counter(items)
    return [x for x in range(min(items), max(items) + 1) if x in counts for _ in range(counts[x])]


SORTS = {sort.__name__: sort for sort in (insertion_sort, merge_sort, quick_sort, counting_sort)}


def make_list(rng):
    """Return whole numbers of some count and range, anywhere from sorted to shuffled."""
    length, span = int(2 ** rng.uniform(5, 9)), int(2 ** rng.uniform(3, 16))
    items = sorted(rng.randrange(span) for _ in range(length))
    for _ in range(int(length * rng.choice([0, 0.01, 0.3, 2]))):
        a, b = rng.randrange(length), rng.randrange(length)
        items[a], items[b] = items[b], items[a]
    return items


def features(items):
    """Look at some 16 of the items, so that measuring costs far less than sorting."""
    some = items[:: len(items) // 16 + 1]
    return {
        "length": len(items),
        "descents": sum(a > b for a, b in pairwise(some)) / len(some),
        "range_per_item": (max(some) - min(some)) / len(items),
    }


def microseconds(function, items):
    return 1e6 * min(timeit.repeat(lambda: function(items), number=1, repeat=2))


def learn(lists, **options):
    described = [features(items) | {"cost": microseconds(features, items)} for items in lists]
    times = [{name: microseconds(sort, items) for name, sort in SORTS.items()} for items in lists]
    scenario = kdplan.read_scenario(described, times, cost="cost")
    return kdplan.run(scenario, "AlgorithmSelector", **options)


if __name__ == "__main__":
    rng = random.Random(0)
    result = learn([make_list(rng) for _ in range(300)])
    print(result, end="\n\n")
    new = [features(make_list(rng)) for _ in range(5)]
    for described, choice in zip(new, result.output.predict(new), strict=True):
        print(choice, "for", {name: round(value, 2) for name, value in described.items()})
