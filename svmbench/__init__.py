"""Reproduce four SVM papers, and put your own data and methods through the same protocol."""

from importlib import import_module

# Loaded on first use, so that the command line starts without NumPy.
_EXPORTS = {
    "estimators.maps": ["LinearSVM", "Poly2SVM", "GaussSVM", "LinearSVR", "Poly2SVR", "GaussSVR"],
    "estimators.kernel": ["KernelSVM", "KernelSVR", "OneClassSVM"],
    "estimators.twin": ["TSVM", "PTSVM", "LPTSVM", "GEPSVM", "LSTSVM"],
    "estimators.hull": ["HullSVM"],
    "estimators.pegasos": ["PegasosSVM"],
    "estimators.sampled": ["NystroemSVM", "FourierSVM"],
    "estimators.cvm": ["CoreVectorSVM"],
    "estimators.weston_watkins": ["WestonWatkinsSVM"],
    "search.estimator": ["SweepSearchCV"],
    "model_files.encoding": ["save_model", "load_model"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> type:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
