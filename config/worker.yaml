# A starting point for `ncrf worker --config config/worker.yaml`. Apart from the first three, the
# values here are the defaults. `ncrf worker --help` describes every setting.

models: models          # Paths are relative to the working directory.
queue: sqlite:jobs.db   # Or redis://HOST:PORT. One with a password goes in NCRF_QUEUE.
data_root: data

threads: 0              # One for each core.
max_seconds: 21600
max_memory: 8GiB
retries: 3
lease: 20
# train_settings: [max_epochs=10, patience=3]
