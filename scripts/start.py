"""`snakemake`, as `anchorscreen run` starts it: without the second that it idles at the end."""

import gc
import threading

from snakemake.cli import main

gc.freeze()  # what the imports made stays to the end, and need not be searched for garbage
try:
    main()
finally:
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):  # would only wake the scheduler, which is done
            thread.cancel()
