"""What does a synthetic voice say, and how do its tongue and pitch move meanwhile?

Phrases are spelt in ARPAbet. Each phone is a target, and tracks glide from one to the next.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

FRAMES_PER_S = 200
_LEAD_S = 0.12

# Capitals mark a stressed vowel.
_PHRASES = (
    "w.iy w.er ax.w.EY AO.l y.IH.r",
    "m.ay n.EY.b.er l.AH.v.z y.EH.l.ow r.OW.z.ih.z",
    "dh.ax m.AO.r.n.ih.ng w.ax.z w.AO.r.m",
    "sh.iy s.AO ax l.IH.t.ax.l b.OW.t",
    "hh.aw AA.r y.uw f.IY.l.ih.ng n.AW",
    "dh.ax r.IH.v.er r.AH.n.z s.l.OW.l.iy",
    "ay w.ih.l s.IY y.uw aa.n m.AH.n.d.ey",
    "w.iy n.IY.d s.ax.m m.AO.r k.AA.f.iy",
    "hh.er g.AA.r.d.ax.n ih.z l.AH.v.l.iy",
    "ih.t m.ey r.EY.n ih.n dh.iy IY.v.n.ih.ng",
    "dh.ey l.IH.v b.ay dh.ax s.IY",
    "ax b.l.AE.k d.AO.g r.ae.n hh.OW.m",
)


@dataclass(frozen=True)
class Phone:
    """Targets for a man's vocal tract. Hiss is the noise of a fricative or a stop's release."""

    formants_hz: tuple[float, float, float]
    duration_s: float
    voicing: float = 1.0
    aspiration: float = 0.0
    hiss: float = 0.0
    hiss_hz: float = 4000.0
    damping: float = 1.0
    accent: float = 0.0


def _stop(formants_hz: tuple[float, float, float], hiss_hz: float, voiced: bool) -> list[Phone]:
    closure = Phone(formants_hz, 0.05, 0.12 * voiced, damping=3, hiss_hz=hiss_hz)
    burst = replace(closure, duration_s=0.015, hiss=0.3 if voiced else 0.6)
    puff = Phone(formants_hz, 0.03, 0, aspiration=0.6, damping=2, hiss_hz=hiss_hz)
    return [closure, burst] if voiced else [closure, burst, puff]


_LIPS, _RIDGE, _PALATE = (250, 900, 2200), (260, 1650, 2600), (260, 1900, 2350)
_PHONES = {
    "iy": [Phone((285, 2250, 2950), 0.09)],
    "ih": [Phone((400, 1930, 2570), 0.065)],
    "eh": [Phone((550, 1780, 2500), 0.075)],
    "ae": [Phone((670, 1690, 2430), 0.11)],
    "aa": [Phone((720, 1130, 2500), 0.105)],
    "ao": [Phone((570, 880, 2450), 0.105)],
    "ah": [Phone((630, 1200, 2500), 0.075)],
    "ax": [Phone((490, 1420, 2480), 0.055)],
    "er": [Phone((470, 1330, 1680), 0.095)],
    "uw": [Phone((320, 1000, 2250), 0.09)],
    "ey": [Phone((490, 1850, 2520), 0.065), Phone((340, 2150, 2700), 0.05)],
    "ay": [Phone((700, 1220, 2500), 0.08), Phone((420, 1900, 2550), 0.05)],
    "ow": [Phone((530, 1050, 2350), 0.07), Phone((400, 830, 2320), 0.05)],
    "aw": [Phone((710, 1330, 2500), 0.08), Phone((440, 920, 2350), 0.055)],
    "w": [Phone((300, 640, 2180), 0.065, 0.6)],
    "y": [Phone((265, 2150, 3000), 0.065, 0.65)],
    "r": [Phone((350, 1080, 1430), 0.06, 0.7)],
    "l": [Phone((340, 1050, 2800), 0.06, 0.65, damping=1.4)],
    "m": [Phone(_LIPS, 0.07, 0.6, damping=2.5)],
    "n": [Phone(_RIDGE, 0.06, 0.55, damping=2.5)],
    "ng": [Phone(_PALATE, 0.07, 0.5, damping=2.5)],
    "hh": [Phone((520, 1400, 2450), 0.065, 0, aspiration=0.6, damping=2)],
    "s": [Phone(_RIDGE, 0.1, 0, hiss=0.8, hiss_hz=5800)],
    "z": [Phone(_RIDGE, 0.07, 0.3, hiss=0.45, hiss_hz=5600, damping=2)],
    "sh": [Phone(_PALATE, 0.105, 0, hiss=0.9, hiss_hz=3100)],
    "f": [Phone(_LIPS, 0.09, 0, aspiration=0.1, hiss=0.15, hiss_hz=6500)],
    "v": [Phone(_LIPS, 0.05, 0.35, hiss=0.08, hiss_hz=6500, damping=2)],
    "dh": [Phone((280, 1400, 2600), 0.045, 0.35, hiss=0.08, hiss_hz=6000, damping=2)],
    "b": _stop(_LIPS, 1000, voiced=True),
    "d": _stop(_RIDGE, 4000, voiced=True),
    "g": _stop(_PALATE, 2100, voiced=True),
    "t": _stop(_RIDGE, 4300, voiced=False),
    "k": _stop(_PALATE, 2100, voiced=False),
}
_SILENCE = Phone((480, 1450, 2500), _LEAD_S, voicing=0)


@dataclass(frozen=True)
class Tracks:
    """One value for each frame; `formants_hz` has three."""

    formants_hz: NDArray[np.float64]
    damping: NDArray[np.float64]
    voicing: NDArray[np.float64]
    aspiration: NDArray[np.float64]
    hiss: NDArray[np.float64]
    hiss_hz: NDArray[np.float64]
    pitch_semitones: NDArray[np.float64]


def plan_utterance(duration_s: float, rate: float, rng: np.random.Generator) -> Tracks:
    """Fill the time with phrases and pauses. A `rate` of 1 is an unhurried adult's."""
    phones, tune = [_SILENCE], [0.0]
    left_s = duration_s - 2 * _LEAD_S
    while len(phones) == 1 or left_s > 0.6:
        for index in rng.permutation(len(_PHRASES)):
            phrase = _phrase(_PHRASES[index], left_s, rate, rng)
            pause = replace(_SILENCE, duration_s=rng.uniform(0.14, 0.26) / rate**2)
            phones += [*phrase, pause]
            tune += [*_intonation(phrase), 0.0]
            left_s -= _seconds([*phrase, pause])
            if left_s <= 0.6:
                break
    return _tracks(phones, tune, round(duration_s * FRAMES_PER_S) + 1)


def _seconds(phones: list[Phone]) -> float:
    return sum(phone.duration_s for phone in phones)


def _phrase(spelling: str, most_s: float, rate: float, rng: np.random.Generator) -> list[Phone]:
    """As many of the words as fit, and at least one. The last is drawn out, as in speech."""
    words = [_word(word, rate, rng) for word in spelling.split()]
    while len(words) > 1 and sum(map(_seconds, words)) + 0.3 * _seconds(words[-1]) > most_s:
        words.pop()
    words[-1] = [replace(phone, duration_s=1.3 * phone.duration_s) for phone in words[-1]]
    return [phone for word in words for phone in word]


def _word(spelling: str, rate: float, rng: np.random.Generator) -> list[Phone]:
    phones = []
    for symbol in spelling.split("."):
        stressed = symbol.isupper()
        stretch = (1.35 if stressed else 0.9) * rng.uniform(0.9, 1.1) / rate
        accent = rng.uniform(2.0, 4.0) if stressed else 0.0
        phones += [
            replace(phone, duration_s=phone.duration_s * stretch, accent=accent)
            for phone in _PHONES[symbol.lower()]
        ]
    return phones


def _intonation(phrase: list[Phone]) -> list[float]:
    """Semitones for each phone: a slow decline, a rise on each stress and a fall at the end."""
    along = np.cumsum([phone.duration_s for phone in phrase]) / _seconds(phrase)
    accents = np.array([phone.accent for phone in phrase])
    return list(0.8 - 2.2 * along - 2.5 * along**8 + accents * (1 - 0.4 * along))


def _tracks(phones: list[Phone], tune: list[float], frames: int) -> Tracks:
    ends = np.cumsum([phone.duration_s for phone in phones]) * FRAMES_PER_S
    current = np.minimum(np.searchsorted(ends, np.arange(frames)), len(phones) - 1)

    def glide(targets: list[float], over_s: float) -> NDArray[np.float64]:
        half = round(over_s * FRAMES_PER_S / 2)
        window = np.hanning(2 * half + 3)[1:-1]
        steps = np.pad(np.array(targets, dtype=float)[current], half, mode="edge")
        return np.convolve(steps, window / window.sum(), mode="valid")

    pitch = glide(tune, 0.16)
    return Tracks(
        np.column_stack([glide([p.formants_hz[i] for p in phones], 0.07) for i in range(3)]),
        damping=glide([p.damping for p in phones], 0.02),
        voicing=glide([p.voicing for p in phones], 0.025) * 10 ** (pitch / 25),
        aspiration=glide([p.aspiration for p in phones], 0.02),
        hiss=glide([p.hiss for p in phones], 0.012),
        hiss_hz=glide([p.hiss_hz for p in phones], 0.0),
        pitch_semitones=pitch,
    )
