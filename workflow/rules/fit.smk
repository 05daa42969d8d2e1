rule compile:
    output:
        SHARED / "compiled_{kind}.txt",
    log:
        SHARED / "logs/compile_{kind}.log",
    benchmark:
        SHARED / "benchmarks/compile_{kind}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("compile"),
        code=code("compile"),
    shell:
        "{params.script} --kind {wildcards.kind:q} --out {output:q} 2> {log:q}"


rule group:
    output:
        HERE / "work/fits/{group}/group.json",
    log:
        HERE / "logs/group_{group}.log",
    benchmark:
        HERE / "benchmarks/group_{group}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        settings=as_json(Layout.group, "group"),
    shell:
        "(printf %s {params.settings:q} > {output:q}.partial"
        " && mv {output:q}.partial {output:q}) 2> {log:q}"


rule fit:
    input:
        kernels(),
        samples=files(Layout.samples),
        folds=HERE / "folds.tsv",
        group=ancient(HERE / "work/fits/{group}/group.json"),
    output:
        HERE / "work/fits/{group}/batch{batch}_chunk{chunk}.npz",
    log:
        HERE / "logs/fit_{group}_{batch}_{chunk}.log",
    benchmark:
        HERE / "benchmarks/fit_{group}_{batch}_{chunk}.tsv"
    priority: 1
    conda:
        ENVIRONMENT
    threads: ask(lambda layout, _: layout.settings.threads)
    resources:
        mem_mb=need("mem_mb", "fit"),
        runtime=need("runtime", "fit"),
    params:
        script=script("fit"),
    shell:
        "{params.script} --samples {input.samples:q} --folds {input.folds:q}"
        " --group {input.group:q} --batch {wildcards.batch:q} --chunk {wildcards.chunk:q}"
        " --threads {threads} --out {output:q} 2> {log:q}"


rule score:
    input:
        kernels(),
        dataset=HERE / "dataset.h5ad",
        pools=files(Layout.pools),
        folds=HERE / "folds.tsv",
        tallies=files(Layout.tallies, "method"),
        truth=files(Layout.learnt_truth, "method"),
    output:
        scores=HERE / "scores/{method}.parquet",
        notes=HERE / "work/notes/{method}.json",
    log:
        HERE / "logs/score_{method}.log",
    benchmark:
        HERE / "benchmarks/score_{method}.tsv"
    priority: lambda wildcards: int(wildcards.method == "ensemble")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "scores"),
        runtime=need("runtime", "scores"),
    params:
        script=script("score"),
        code=code("scores"),
        settings=as_json(parameters.method_settings, "method"),
    shell:
        "{params.script} --dataset {input.dataset:q} --pools {input.pools:q}"
        " --folds {input.folds:q} --tallies {input.tallies:q} --settings {params.settings:q}"
        " --truth {input.truth:q} --out {output.scores:q} --notes {output.notes:q} 2> {log:q}"


rule predict:
    input:
        dataset=HERE / "dataset.h5ad",
        pools=files(Layout.pools),
        tallies=files(Layout.final_tallies),
        scores=files(Layout.predictor_scores),
        tested=files(Layout.predictor_notes),
        truth=files(Layout.first_truth),
    output:
        table=HERE / "predictions.tsv",
        network=HERE / "network.graphml",
        notes=HERE / "work/prediction_notes.json",
    log:
        HERE / "logs/predict.log",
    benchmark:
        HERE / "benchmarks/predict.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "predictions"),
        runtime=need("runtime", "predictions"),
    params:
        script=script("predict"),
        code=code("predict"),
        settings=as_json(parameters.prediction_settings),
    shell:
        "{params.script} --dataset {input.dataset:q} --pools {input.pools:q}"
        " --tallies {input.tallies:q} --scores {input.scores:q} --truth {input.truth:q}"
        " --settings {params.settings:q} --out {output.table:q} --network {output.network:q}"
        " --tested {input.tested:q} --notes {output.notes:q} 2> {log:q}"
