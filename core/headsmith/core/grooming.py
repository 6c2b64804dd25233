"""The controls of brows and lashes, and how defaults are drawn to suit the person."""

from headsmith.core.cohort import OLDEST_YEARS, Cohort, Fraction
from headsmith.core.document import Document
from headsmith.core.streams import stream

# Hair begins to thin, and men's brows to grow wiry, at about this age.
THINNING_YEARS = 40.0
# The sum of a beta distribution's two parameters: a standard deviation of about 0.18 in mid range.
CONCENTRATION = 7.0

# The mean of each control for a young woman, a young man, an old woman and an old man.
MEANS = {
    "brow_thickness": (0.27, 0.53, 0.18, 0.50),
    "brow_density": (0.48, 0.56, 0.24, 0.34),
    "brow_arch": (0.58, 0.30, 0.54, 0.28),
    "brow_length": (0.50, 0.58, 0.32, 0.42),
    "brow_height": (0.62, 0.36, 0.64, 0.32),
    "brow_spacing": (0.56, 0.42, 0.60, 0.46),
    "brow_untidiness": (0.14, 0.40, 0.18, 0.72),
    "lash_length": (0.64, 0.38, 0.46, 0.24),
}


class Grooming(Document):
    """The shape of brows and lashes, each from least (0) to most (1)."""

    brow_thickness: Fraction
    brow_density: Fraction
    brow_arch: Fraction
    brow_length: Fraction
    brow_height: Fraction
    brow_spacing: Fraction
    """The gap between the brows. Near 0 they almost meet."""
    brow_untidiness: Fraction
    """How long the hairs grow, and how far they stray."""
    lash_length: Fraction


def draw_grooming(cohort: Cohort, seed: int) -> Grooming:
    """Brows and lashes that suit the cohort. A seed keeps its rank in each control as age and gender change."""
    old = max(0.0, (cohort.age - THINNING_YEARS) / (OLDEST_YEARS - THINNING_YEARS))
    male = cohort.gender
    shares = ((1 - old) * (1 - male), (1 - old) * male, old * (1 - male), old * male)

    def draw(name: str) -> float:
        mean = sum(share * value for share, value in zip(shares, MEANS[name], strict=True))
        # Scaling the odds of a fixed draw, unlike drawing at the mean, is continuous in the cohort.
        rank = stream(seed, name).beta(CONCENTRATION / 2, CONCENTRATION / 2)
        return round(mean * rank / (mean * rank + (1 - mean) * (1 - rank)), 3)

    return Grooming(**{name: draw(name) for name in Grooming.model_fields})
