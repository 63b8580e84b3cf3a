"""What a model file may hold, and under which names.

The names on the left, and the stored fields, are the file format and never change. The code on the right
may be moved or renamed freely. A class is imported only when a file names it.
"""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

FORMAT = "svmbench model"
FORMAT_VERSION = 2

# What an estimator keeps from `fit`. Its parameters are stored under their own, public names.
FITTED = (
    *("classes_", "model_", "sigmoids_", "coupled_", "n_features_in_", "feature_names_in_"),
    *("gap_", "converged_", "n_iter_", "solver_", "conversion_seconds_"),
)


@dataclass(frozen=True)
class Kind:
    home: str  # the class, as module:name below svmbench
    fields: str | None = None  # a record's stored fields, in its own order; None for an estimator
    format_1: dict[str, Any] = field(default_factory=dict)  # parameters that a file of format 1 implies

    def load_class(self) -> type:
        return resolve_name(f"svmbench.{self.home}")


KINDS = {
    "LinearSVM": Kind("estimators.maps:LinearSVM"),
    "Poly2SVM": Kind("estimators.maps:Poly2SVM"),
    "GaussSVM": Kind("estimators.maps:GaussSVM"),
    "KernelSVM": Kind("estimators.kernel:KernelSVM"),
    "TSVM": Kind("estimators.twin:TSVM", format_1={"distance": "perpendicular"}),
    "LSTSVM": Kind("estimators.twin:LSTSVM", format_1={"distance": "perpendicular"}),
    "PTSVM": Kind("estimators.twin:PTSVM"),
    "LPTSVM": Kind("estimators.twin:LPTSVM"),
    "GEPSVM": Kind("estimators.twin:GEPSVM"),
    "HullSVM": Kind("estimators.hull:HullSVM"),
    "PegasosSVM": Kind("estimators.pegasos:PegasosSVM"),
    "NystroemSVM": Kind("estimators.sampled:NystroemSVM"),
    "FourierSVM": Kind("estimators.sampled:FourierSVM"),
    "CoreVectorSVM": Kind("estimators.cvm:CoreVectorSVM"),
    "WestonWatkinsSVM": Kind("estimators.weston_watkins:WestonWatkinsSVM"),
    # Fitted machines
    "WeightModel": Kind("estimators.training.weight_models:WeightModel", "features inputs weights"),
    "SupportModel": Kind("estimators.training.weight_models:SupportModel", "features support coefficients"),
    "KernelModel": Kind(
        "estimators.training.kernel:KernelModel", "kernel support coefficients biases origin"
    ),
    "LinearKernelModel": Kind(
        "estimators.training.linear_kernel:LinearKernelModel", "normals biases origin support coefficients"
    ),
    "WavesModel": Kind("estimators.training.sampled_maps:WavesModel", "features weights"),
    "HullModel": Kind("estimators.training.hull:HullModel", "normals biases factors centroids nearest"),
    "TwinModel": Kind(
        "estimators.training.twin:TwinModel", "kernel support normals biases units pairs origin"
    ),
    # Feature maps and kernels
    "Identity": Kind("estimators.training.feature_maps:Identity", "bias"),
    "Monomials": Kind("estimators.training.feature_maps:Monomials", "series gamma"),
    "Waves": Kind("estimators.training.sampled_maps:Waves", "frequencies origin"),
    "Gaussian": Kind("linalg.kernels:Gaussian", "gamma"),
    "Laplacian": Kind("linalg.kernels:Laplacian", "gamma"),
    "Series": Kind("linalg.kernels:Series", "coefficients"),
    "Sigmoid": Kind("linalg.kernels:Sigmoid", "gamma coef0"),
    "Combination": Kind("linalg.kernels:Combination", "left right multiply"),
    # Estimators behind their preprocessing
    "Preprocessor": Kind("search.preprocessing:Preprocessor", "columns fill shift spread text categories"),
    "Model": Kind("search.model:Model", "preprocessor estimator"),
    "TunedModel": Kind("model_files.tuned:TunedModel", "preprocessor estimator classes layout"),
}
NAMES = {f"svmbench.{kind.home}": name for name, kind in KINDS.items()}
