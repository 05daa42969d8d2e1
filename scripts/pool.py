from anchorscreen.pipeline.job import run
from anchorscreen.pipeline.steps.pool import pool

run(pool)
