rule fit:
    input:
        group_files,
        dataset=WORK / "dataset.h5ad",
        design=WORK / DESIGN,
    output:
        WORK / "fits/{fits}/{group}/batch{batch}_chunk{chunk}.npz",
    log:
        HERE / "logs/fit_{screen}_{fits}_{group}_{batch}_{chunk}.log",
    benchmark:
        HERE / "benchmarks/fit_{screen}_{fits}_{group}_{batch}_{chunk}.tsv"
    conda:
        ENVIRONMENT
    threads: need("threads", "fit")
    resources:
        mem_mb=need("mem_mb", "fit"),
        runtime=need("runtime", "fit"),
    params:
        script=script("fit.py"),
        settings=settings,
        group=lambda wildcards, threads: layout(wildcards).group_number(wildcards.group),
    shell:
        "{params.script} --dataset {input.dataset:q} --design {input.design:q}"
        " --settings {params.settings:q} --group {params.group} --batch {wildcards.batch}"
        " --chunk {wildcards.chunk} --threads {threads} --out {output:q} 2> {log:q}"


rule conclude:
    input:
        all_files,
        download=download,
        dataset=WORK / "dataset.h5ad",
        design=WORK / DESIGN,
        tallies=tallies,
    output:
        temp(directory(WORK / "concluded_{results}")),
    log:
        HERE / "logs/conclude_{screen}_{results}.log",
    benchmark:
        HERE / "benchmarks/conclude_{screen}_{results}.tsv"
    conda:
        ENVIRONMENT
    threads: need("threads", "conclude")
    resources:
        mem_mb=need("mem_mb", "conclude"),
        runtime=need("runtime", "conclude"),
    params:
        script=script("conclude.py"),
        settings=settings,
        folder=folder,
        indexed=indexed,
    shell:
        "{params.script} --folder {params.folder:q} --dataset {input.dataset:q}"
        " --design {input.design:q} --download {input.download:q} --tallies {input.tallies:q}"
        " --settings {params.settings:q} --indexed {params.indexed} --threads {threads}"
        " --out {output:q} 2> {log:q}"


# In place of `load`, `fit` and `conclude`, for a table so small that starting them is most of the work.
rule validate:
    input:
        all_files,
    output:
        temp(directory(WORK / "validated_{results}")),
    log:
        HERE / "logs/validate_{screen}_{results}.log",
    benchmark:
        HERE / "benchmarks/validate_{screen}_{results}.tsv"
    conda:
        ENVIRONMENT
    threads: need("threads", "validate")
    resources:
        mem_mb=need("mem_mb", "validate"),
        runtime=need("runtime", "validate"),
    params:
        script=script("validate.py"),
        settings=settings,
        folder=folder,
        indexed=indexed,
    shell:
        "{params.script} --folder {params.folder:q} --settings {params.settings:q}"
        " --indexed {params.indexed} --threads {threads} --out {output:q} 2> {log:q}"
