"""CMGP in a scikit-learn pipeline, under a grid search."""

from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline

from deap_cmgp import CMGPClassifier

pipeline = Pipeline(
    [
        ("select", SelectKBest(k=15).set_output(transform="pandas")),  # Keeps the columns' names.
        ("team", CMGPClassifier(generations=30, random_state=0)),
    ]
)


def main() -> None:
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X, X_test, y, y_test = train_test_split(X, y, random_state=0)

    search = GridSearchCV(pipeline, {"team__team_size": [1, 2, 4]}, cv=3).fit(X, y)

    print(search.best_params_)
    print(search.best_estimator_["team"].team_)
    print(f"Accuracy: {search.score(X_test, y_test):.2f}")


if __name__ == "__main__":
    main()
