"""The features and the ranker behind `ensemble`."""
