rule download:
    output:
        WORK / "download.txt",
    log:
        HERE / "logs/download_{screen}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("download.py"),
        settings=settings,
        folder=folder,
    shell:
        "{params.script} --settings {params.settings:q} --folder {params.folder:q}"
        " --out {output:q} 2> {log:q}"


# The screen's design decides which methods can run, and in how many jobs.
checkpoint load:
    input:
        screen_files,
        download=download,
    output:
        dataset=WORK / "dataset.h5ad",
        design=WORK / DESIGN,
    log:
        HERE / "logs/load_{screen}.log",
    benchmark:
        HERE / "benchmarks/load_{screen}.tsv"
    conda:
        ENVIRONMENT
    threads: need("threads", "load")
    resources:
        mem_mb=need("mem_mb", "load"),
        runtime=need("runtime", "load"),
    params:
        script=script("load.py"),
        settings=settings,
        folder=folder,
    shell:
        "{params.script} --folder {params.folder:q} --settings {params.settings:q}"
        " --download {input.download:q} --threads {threads} --out {output.dataset:q}"
        " --design {output.design:q} 2> {log:q}"


# Having no output, it runs whenever it is asked for.
rule export_folds:
    input:
        [own.work / "dataset.h5ad" for own in LAYOUTS.values()],
    log:
        SHARED / "logs/export_folds.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: max(
            request(own, "load", attempt).mem_mb for own in LAYOUTS.values()
        ),
        runtime=lambda wildcards, attempt: sum(
            request(own, "load", attempt).runtime for own in LAYOUTS.values()
        ),
    params:
        script=script("export_folds.py"),
        about=lambda wildcards: json.dumps(
            {
                str(own.folder): {"settings": own.settings.given(), "basis": own.basis}
                for own in LAYOUTS.values()
            }
        ),
    shell:
        "{params.script} --datasets {input:q} --about {params.about:q} 2> {log:q}"
