from anchorscreen.pipeline.job import run
from anchorscreen.pipeline.steps.export_fold import export_fold

run(export_fold)
