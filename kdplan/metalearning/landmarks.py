"""Meta-features from quick learners: their held-out scores, and the shape of a tree."""

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from kdplan.metalearning.sample import Sample

_FEWEST_ROWS = 12


def landmarks(sample: Sample) -> dict[str, float]:
    """Fit on two thirds of a sample. Scores are accuracy, or R² (at least -1), on the rest."""
    if sample.target is None or not sample.design.size or len(sample.target) < _FEWEST_ROWS:
        return {}
    cut = 2 * len(sample.target) // 3
    x, new = np.split(sample.design, [cut])
    y, truth = np.split(sample.target, [cut])
    if not np.ptp(x, axis=0).any():
        return {}
    grower = DecisionTreeClassifier if sample.classes else DecisionTreeRegressor
    # The depth is bounded because a lopsided tree takes quadratic time.
    tree = grower(min_samples_leaf=3, max_depth=20, random_state=0).fit(x, y)
    linear = _ridge(x, sample.target_columns()[:cut], new)
    guesses = {
        "stump": grower(max_depth=1, random_state=0).fit(x, y).predict(new),
        "tree": tree.predict(new),
        "linear": linear.argmax(axis=1) if sample.classes else linear[:, 0],
        "neighbour": y[((x * x).sum(axis=1) - 2 * new @ x.T).argmin(axis=1)],
    }
    if sample.classes:
        guesses["bayes"] = GaussianNB(var_smoothing=0.01).fit(x, y).predict(new)
    found = {f"landmark_{name}": _score(truth, g, sample.classes) for name, g in guesses.items()}
    importances = tree.feature_importances_
    return found | {
        "linear_advantage": found["landmark_linear"] - found["landmark_tree"],
        "neighbour_advantage": found["landmark_neighbour"] - found["landmark_tree"],
        "tree_depth": tree.get_depth(),
        "tree_leaves_per_row": tree.get_n_leaves() / cut,
        "tree_columns_share": np.mean(importances > 0),
        "tree_top_importance": importances.max(),
    }


def _ridge(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    centre = x.mean(axis=0)
    x = x - centre
    weights = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)
    return (new - centre) @ weights + y.mean(axis=0)


def _score(truth: np.ndarray, guess: np.ndarray, classes: bool) -> float:
    if classes:
        return float(np.mean(truth == guess))
    return max(-1.0, 1 - float(np.mean((truth - guess) ** 2)) / max(float(truth.var()), 1e-12))
