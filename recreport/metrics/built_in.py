"""The records of the built-in metrics."""

from recreport.metrics import ranking
from recreport.metrics.record import Choice, Definition, Number, Reference

NOTATION = (
    r"Ranks $k$ run from 1 to the cutoff $K$, or to the end of the list $L$ when there is no cutoff. "
    r"$R$ is the set of relevant items, $r_k$ is 1 if the item at rank $k$ is in $R$ and 0 otherwise, "
    r"and $g_k$ is that item's grade."
)


_TEXTBOOK = Reference("manning2008")
_OVER_RELEVANT = Choice(
    "denominator",
    {
        "relevant": "the denominator is the number of relevant items",
        "capped": "the denominator is the number of relevant items, at most the cutoff",
        "list": "the denominator is the number of relevant items, at most the list's length",
    },
)

BUILT_IN = (
    Definition(
        "ndcg",
        "nDCG",
        ranking.ndcg,
        "Gain discounted by rank, as a share of what the best possible list would earn.",
        r"\mathrm{nDCG} = \frac{\sum_k g_k w_k}{\sum_k g^{*}_k w_k}, "
        r"\quad g^{*} = \text{the grades, highest first}",
        Reference("jarvelin2002"),
        aliases=("ndcg_cut",),
        parameters=(
            Choice(
                "gain",
                {
                    "grade": "an item's gain is its grade",
                    "binary": "every relevant item has gain 1",
                    "exp": "an item's gain is 2^grade − 1",
                },
            ),
            Choice(
                "discount",
                {
                    "log2": "the weight w of rank k is 1/log2(k + 1)",
                    "lenskit": "the weight w of rank k is 1/max(1, log2 k)",
                },
            ),
            Number("shift", "the amount added to each relevant item's grade"),
        ),
    ),
    Definition(
        "rbp",
        "RBP",
        ranking.rbp,
        "The rate at which a user finds relevant items, if they go on to each next item with a fixed chance.",
        r"\mathrm{RBP} = (1 - \gamma) \sum_k r_k \gamma^{k-1}",
        Reference("moffat2008"),
        aliases=("rank_biased_precision",),
        parameters=(
            Number("patience", "the patience γ", above=0, below=1),
            Choice(
                "scale",
                {
                    "none": "relevance is 0 or 1, and the value is not rescaled",
                    "best": "the value is divided by the best that a list of this length could score",
                },
            ),
        ),
    ),
    Definition(
        "rr",
        "RR",
        ranking.reciprocal_rank,
        "One over the rank of the first relevant item, or 0 if there is none.",
        r"\mathrm{RR} = \max_k \frac{r_k}{k}",
        Reference("voorhees1999"),
        aliases=("mrr", "recip_rank", "reciprocal_rank"),
    ),
    Definition(
        "hit",
        "Hit",
        ranking.hit,
        "Whether the list holds a relevant item.",
        r"\mathrm{Hit} = \max_k r_k",
        aliases=("hr", "hit_rate", "hit_ratio", "success"),
    ),
    Definition(
        "precision",
        "Precision",
        ranking.precision,
        "The share of the list that is relevant.",
        r"\mathrm{Precision} = \frac{1}{K} \sum_k r_k",
        _TEXTBOOK,
        aliases=("p", "prec"),
        parameters=(
            Choice(
                "denominator",
                {
                    "cutoff": "the denominator is the cutoff, or the list's length if there is no cutoff",
                    "list": "the denominator is the list's length",
                },
            ),
        ),
    ),
    Definition(
        "recall",
        "Recall",
        ranking.recall,
        "The share of the relevant items that the list holds.",
        r"\mathrm{Recall} = \frac{1}{|R|} \sum_k r_k",
        _TEXTBOOK,
        aliases=("r", "rec"),
        parameters=(_OVER_RELEVANT,),
    ),
    Definition(
        "f1",
        "F1",
        ranking.f1,
        "The harmonic mean of precision and recall.",
        r"F_1 = \frac{2}{K + |R|} \sum_k r_k",
        _TEXTBOOK,
    ),
    Definition(
        "ap",
        "AP",
        ranking.average_precision,
        "Precision at the rank of each relevant item, averaged over the relevant items.",
        r"\mathrm{AP} = \frac{1}{|R|} \sum_k \frac{r_k}{k} \sum_{j \le k} r_j",
        _TEXTBOOK,
        aliases=("map", "map_cut", "average_precision"),
        parameters=(_OVER_RELEVANT,),
    ),
    Definition(
        "mean-precision",
        "Mean precision",
        ranking.mean_precision,
        "Precision at every rank down to the cutoff, averaged. Elliot calls this MAP.",
        r"\mathrm{MP} = \frac{1}{K} \sum_k \frac{1}{k} \sum_{j \le k} r_j",
    ),
    Definition(
        "rprec",
        "R-precision",
        ranking.r_precision,
        "Precision at the rank that equals the number of relevant items.",
        r"\mathrm{RPrec} = \frac{1}{|R|} \sum_{k \le |R|} r_k",
        _TEXTBOOK,
        aliases=("r_precision",),
    ),
    Definition(
        "err",
        "ERR",
        ranking.expected_reciprocal_rank,
        "The expected reciprocal of the rank at which a user is satisfied; higher grades satisfy more often.",
        r"\mathrm{ERR} = \sum_k \frac{\phi_k}{k} \prod_{j < k} (1 - \phi_j), "
        r"\quad \phi_k = \frac{2^{g_k} - 1}{2^{g_{\max}}}",
        Reference("chapelle2009"),
        aliases=("expected_reciprocal_rank",),
        parameters=(Number("max-grade", "the top of the grade scale", above=0),),
    ),
)
