import pickle

from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

points, labels = make_classification(400, 10, random_state=0)
forest = RandomForestClassifier(20, random_state=0, n_jobs=2).fit(points[:300], labels[:300])
assert pickle.loads(pickle.dumps(forest)).score(points[300:], labels[300:]) > 0.8
print(forest.feature_importances_.round(6), round(KMeans(3, random_state=0).fit(points).inertia_, 4))
print(cross_val_score(make_pipeline(StandardScaler(), SVC()), points, labels, cv=4, n_jobs=2))
