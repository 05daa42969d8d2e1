"""Gene sets, networks, features and other screens, as similarities between genes."""
