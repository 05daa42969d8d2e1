rule download:
    output:
        HERE / "download/{file}",
    log:
        HERE / "logs/download_{file}.log",
    benchmark:
        HERE / "benchmarks/download_{file}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("download"),
        settings=as_json(parameters.download_settings),
    shell:
        "{params.script} --settings {params.settings:q} --out {output:q} 2> {log:q}"


checkpoint plan:
    input:
        download=downloaded,
    output:
        HERE / "work/plan.json",
    log:
        HERE / "logs/plan.log",
    benchmark:
        HERE / "benchmarks/plan.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "plan"),
        runtime=need("runtime", "plan"),
    params:
        script=script("plan"),
        code=code("plan"),
        settings=as_json(parameters.whole_settings),
        where=where_jobs_run,
    shell:
        "{params.script} --name {wildcards.dataset:q} --settings {params.settings:q}"
        " --download {input.download:q} --where {params.where:q} --out {output:q} 2> {log:q}"


rule load:
    input:
        download=downloaded,
        plan=ancient(HERE / "work/plan.json"),
    output:
        HERE / "dataset.h5ad",
    log:
        HERE / "logs/load.log",
    benchmark:
        HERE / "benchmarks/load.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "load"),
        runtime=need("runtime", "load"),
    params:
        script=script("load"),
        code=code("load"),
        settings=as_json(parameters.source_settings),
    shell:
        "{params.script} --settings {params.settings:q} --download {input.download:q}"
        " --out {output:q} 2> {log:q}"


rule split:
    input:
        dataset=HERE / "dataset.h5ad",
    output:
        environments=HERE / "environments.tsv",
        folds=HERE / "folds.tsv",
    log:
        HERE / "logs/split.log",
    benchmark:
        HERE / "benchmarks/split.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "split"),
        runtime=need("runtime", "split"),
    params:
        script=script("split"),
        code=code("split"),
        settings=as_json(parameters.fold_settings),
    shell:
        "{params.script} --dataset {input.dataset:q} --settings {params.settings:q}"
        " --environments {output.environments:q} --folds {output.folds:q} 2> {log:q}"


rule pool:
    input:
        dataset=HERE / "dataset.h5ad",
    output:
        HERE / "work/pseudobulk.h5ad",
    log:
        HERE / "logs/pool.log",
    benchmark:
        HERE / "benchmarks/pool.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "pool"),
        runtime=need("runtime", "pool"),
    params:
        script=script("pool"),
        code=code("pool"),
        settings=as_json(parameters.sample_settings),
    shell:
        "{params.script} --dataset {input.dataset:q} --settings {params.settings:q}"
        " --out {output:q} 2> {log:q}"


rule export_fold:
    input:
        dataset=HERE / "dataset.h5ad",
        folds=HERE / "folds.tsv",
    output:
        HERE / "training/fold_{fold}.{ending}",
    log:
        HERE / "logs/export_{fold}_{ending}.log",
    benchmark:
        HERE / "benchmarks/export_{fold}_{ending}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "load"),
        runtime=need("runtime", "load"),
    params:
        script=script("export_fold"),
        code=code("export_fold"),
    shell:
        "{params.script} --dataset {input.dataset:q} --folds {input.folds:q}"
        " --fold {wildcards.fold:q} --out {output:q} 2> {log:q}"
