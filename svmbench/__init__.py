"""Reproduce four SVM papers, and put your own data and methods through the same protocol."""

from importlib import import_module

# Loaded on first use, so that the command line starts without NumPy.
_HOMES = {
    "LinearSVM": "estimators.maps",
    "Poly2SVM": "estimators.maps",
    "GaussSVM": "estimators.maps",
    "KernelSVM": "estimators.kernel",
    "LinearSVR": "estimators.maps",
    "Poly2SVR": "estimators.maps",
    "GaussSVR": "estimators.maps",
    "KernelSVR": "estimators.kernel",
    "OneClassSVM": "estimators.kernel",
    "TSVM": "estimators.twin",
    "PTSVM": "estimators.twin",
    "LPTSVM": "estimators.twin",
    "GEPSVM": "estimators.twin",
    "LSTSVM": "estimators.twin",
    "HullSVM": "estimators.hull",
    "PegasosSVM": "estimators.pegasos",
    "NystroemSVM": "estimators.sampled",
    "FourierSVM": "estimators.sampled",
    "CoreVectorSVM": "estimators.cvm",
    "WestonWatkinsSVM": "estimators.weston_watkins",
    "SweepSearchCV": "search.estimator",
    "save_model": "model_files.encoding",
    "load_model": "model_files.encoding",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> type:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
