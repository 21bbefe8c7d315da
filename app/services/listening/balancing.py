"""Given each item's reservations, which items should the next listener rate?

A Latin square says when each item is due, but a fixed one would break at the first drop-out. So
each listener's row is solved afresh, as an assignment of speakers to cells in which the least-rated
items cost least. The square only breaks ties, and is followed exactly while nobody leaves.
"""

import math
from collections.abc import Mapping
from random import Random

import numpy as np
from numpy.typing import NDArray

from .pool import Pool

# Costs, in ratings of one item. Each is too small to outweigh the one before.
_OTHER_CELL = 0.1
_OTHER_AGES = 1e-3
_DUE_LATER = 1e-6


def neediest_items(pool: Pool, reservations: Mapping[int, int], rng: Random) -> list[int]:
    """Least-rated first. Unless the pool `has_versions`, the neediest items' counts are enough."""
    numbers, held = (np.fromiter(each, int) for each in (reservations, reservations.values()))
    ranked = np.lexsort((np.array([rng.random() for _ in reservations]), held))
    order: list[int] = numbers[ranked].tolist()
    if not pool.has_versions:
        return order[: pool.most_trials]
    limit_s = pool.protocol.design.max_audio_minutes * 60 or float("inf")
    count = pool.most_trials
    # Cutting a balanced set short would unbalance it, so one that is too long is chosen again.
    while True:
        if pool.protocol.design.hears == "all":
            items = _every_version(pool, order, count)
        else:
            items = _latin_row(pool, order, held[ranked], count)
        total_s = sum(pool.longest_s[item] for item in items)
        if total_s <= limit_s or len(items) == 1:
            return items
        count = int(len(items) * limit_s / total_s) or 1


def _every_version(pool: Pool, order: list[int], count: int) -> list[int]:
    """Whole speakers, unless a sitting is too short for some of them."""
    if count < max(map(len, pool.speakers.values())):
        return order[:count]
    items: list[int] = []
    for speaker_id in dict.fromkeys(pool.items[item][0].speaker_id for item in order):
        if len(items) + len(pool.speakers[speaker_id]) > count:
            break
        items += pool.speakers[speaker_id]
    return items


def _latin_row(pool: Pool, order: list[int], held: NDArray[np.int_], count: int) -> list[int]:
    """One item each of `count` speakers, with every cell heard equally often, within 1."""
    rows, cells = (np.fromiter(map(of.get, order), int) for of in (pool.rows, pool.cells))
    shape = (len(pool.speakers), int(cells.max()) + 1)
    # An entry of the square holds several items if its speaker was recorded at several ages.
    entries = rows * shape[1] + cells
    rounds = np.bincount(entries, held)[entries].astype(int)
    cost = held + _OTHER_AGES * rounds / np.bincount(entries)[entries]
    for number in np.unique(rounds):
        cost[rounds == number] += _DUE_LATER * _due(pool, shape, number)[entries[rounds == number]]

    best = _cheapest(cost, entries, math.prod(shape)).reshape(shape)
    costs = np.where(best < 0, np.inf, cost[best])
    if (best < 0).any():
        # With missing cells both balances cannot hold, and the items' comes first.
        neediest = _cheapest(cost, rows, shape[0])[:, None]
        instead = cost[neediest] + _OTHER_CELL
        best, costs = np.where(instead < costs, neediest, best), np.minimum(instead, costs)
    return [order[at] for at in np.sort(best[_assign(costs, count)])]


def _due(pool: Pool, shape: tuple[int, int], number: int) -> NDArray[np.float64]:
    """How far through round `number`, from 0 to 1, each entry of the square is due.

    Speakers and cells both take turns, and one speaker is skipped whenever the pairs would repeat.
    So every listener's stretch has different speakers and even cells, even across two rounds.
    """
    (n_speakers, n_cells), size = shape, math.prod(shape)
    # Where no stretch spans two rounds, each round can give a speaker other company.
    seed = [pool.protocol.seed, 0 if size % pool.most_trials else number]
    speakers = np.random.default_rng(seed).permutation(n_speakers)
    turns = np.arange(size) + number * size
    rows = speakers[(turns + turns // math.lcm(*shape)) % n_speakers]
    return np.argsort(rows * n_cells + turns % n_cells) / size


def _cheapest(cost: NDArray[np.float64], groups: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """The position of each group's cheapest member, or -1 if it has none."""
    ranked = np.argsort(cost, kind="stable")
    present, firsts = np.unique(groups[ranked], return_index=True)
    positions = np.full(size, -1)
    positions[present] = ranked[firsts]
    return positions


def _assign(costs: NDArray[np.float64], count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The cheapest `count` entries that share no row, and share the columns out within 1."""
    from scipy.optimize import linear_sum_assignment

    n_cells = costs.shape[1]
    candidates = np.unique(np.argsort(costs, axis=0)[:count])
    # Each cell has one spare slot. Blank rows, which fit no other, fill those that are not needed.
    slots = np.tile(np.arange(n_cells), count // n_cells + 1)
    blanks = np.full((len(slots) - count, len(slots)), np.inf)
    blanks[:, -n_cells:] = costs.min() - 1
    rows, taken = linear_sum_assignment(np.vstack([costs[candidates][:, slots], blanks]))
    is_speaker = rows < len(candidates)
    return candidates[rows[is_speaker]], slots[taken[is_speaker]]
