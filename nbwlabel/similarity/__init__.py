"""How alike samples are: DTW, encoders, features and neighbours."""
