"""The peer: what a researcher writes to repeat the paper's SVR. It uses nothing of voxage.

    python -m benchmarks.usual_script TRAIN.csv TEST.csv PREDICTIONS.csv

openSMILE runs on one file at a time, at the file's own rate, then scikit-learn fits each sex.
"""

import sys

import numpy as np
import opensmile
import pandas as pd
import soundfile
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR


def features(paths):
    smile = opensmile.Smile(opensmile.FeatureSet.IS13, opensmile.FeatureLevel.Functionals)
    return pd.concat(smile.process_signal(*soundfile.read(path)) for path in paths).to_numpy(float)


def predict(train, test):
    """Estimate the test rows' ages. Both tables have `path,sex`, and `train` has `age`."""
    known, new, ages = features(train["path"]), features(test["path"]), train["age"].to_numpy()
    with np.errstate(invalid="ignore", divide="ignore"):
        standard = (known - known.mean(axis=0)) / known.std(axis=0)
    kept = np.abs((ages - ages.mean()) / ages.std() @ standard / len(ages)) > 0.1
    estimates = np.empty(len(test))
    for sex in test["sex"].unique():
        svr = make_pipeline(StandardScaler(), SVR(C=8, gamma=0.25 / kept.sum(), epsilon=0.1))
        model = TransformedTargetRegressor(svr, transformer=StandardScaler())
        model.fit(known[train["sex"] == sex][:, kept], ages[train["sex"] == sex])
        estimates[test["sex"] == sex] = model.predict(new[test["sex"] == sex][:, kept])
    return estimates


if __name__ == "__main__":
    train, test = map(pd.read_csv, sys.argv[1:3])
    test.assign(estimate=predict(train, test)).to_csv(sys.argv[3], index=False)
