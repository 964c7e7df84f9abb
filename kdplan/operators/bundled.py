"""The names under which the ontology knows the table operators that scikit-learn lacks."""

from sklearn.cluster import SpectralClustering
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor, kernels
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from kdplan.operators import boosting, columns, combining, encoders, linear, selection
from kdplan.operators.registry import register

_SMOOTH = kernels.ConstantKernel() * kernels.RBF(3.0)

_OPERATORS = {
    "read_table": columns.read_table,
    "select_columns": columns.SelectColumns,
    "join_columns": columns.JoinColumns,
    "class_weighting": columns.class_weighting,
    "calendar_encoder": encoders.CalendarEncoder,
    "cyclic_date_encoder": encoders.CyclicDateEncoder,
    "text_encoder": encoders.TextEncoder,
    "frequency_encoder": encoders.FrequencyEncoder,
    # Powers of large values, such as days since 1970, would overflow.
    "power_scaler": make_pipeline(StandardScaler(), PowerTransformer()),
    "variance_filter": selection.VarianceFilter,
    "relevance_selector": selection.RelevanceSelector,
    "tuned_logistic_regression": linear.TunedLogisticRegression,
    "tuned_ridge": linear.TunedRidge,
    "kernel_logistic_regression": linear.KernelLogisticRegression,
    "kernel_ridge": linear.KernelRidge,
    "gaussian_process_classifier": GaussianProcessClassifier(_SMOOTH),
    "gaussian_process_regressor": GaussianProcessRegressor(
        _SMOOTH + kernels.WhiteKernel(), normalize_y=True
    ),
    "lightgbm_classifier": boosting.BoostedClassifier,
    "lightgbm_regressor": boosting.BoostedRegressor,
    "spectral_clustering": SpectralClustering(gamma=0.1, assign_labels="cluster_qr"),
    "sigmoid_calibration": combining.SigmoidCalibration,
    "isotonic_calibration": combining.IsotonicCalibration,
    "voting": combining.Voting,
    "weighted_average": combining.WeightedAverage,
    "stacking": combining.Stacking,
    "bagging": combining.Bagging,
    "cross_validation": combining.CrossValidation,
}

for _name, _implementation in _OPERATORS.items():
    register(_name)(_implementation)
