rule truth:
    input:
        dataset=HERE / "dataset.h5ad",
    output:
        pairs=HERE / "truth/{truth}.parquet",
        states=HERE / "work/truth/{truth}.npz",
    log:
        HERE / "logs/truth_{truth}.log",
    benchmark:
        HERE / "benchmarks/truth_{truth}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "truth"),
        runtime=need("runtime", "truth"),
    params:
        script=script("truth"),
        code=code("truth"),
        settings=as_json(parameters.truth_settings, "truth"),
    shell:
        "{params.script} --dataset {input.dataset:q} --settings {params.settings:q}"
        " --out {output.pairs:q} --states {output.states:q} 2> {log:q}"


rule curves:
    input:
        dataset=HERE / "dataset.h5ad",
        scores=files(Layout.scores),
        truths=files(Layout.truths),
    output:
        summary=report(
            HERE / "summary.tsv",
            caption="../report/summary.rst",
            category="{dataset}",
            labels={"result": "summary"},
        ),
        curves=HERE / "curves.tsv",
        band=HERE / "random_band.tsv",
        top=HERE / "top_pairs.tsv",
    log:
        HERE / "logs/curves.log",
    benchmark:
        HERE / "benchmarks/curves.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "curves"),
        runtime=need("runtime", "curves"),
    params:
        script=script("curves"),
        code=code("curves"),
        settings=as_json(parameters.judging_settings),
    shell:
        "{params.script} --dataset {input.dataset:q} --scores {input.scores:q}"
        " --truths {input.truths:q} --settings {params.settings:q}"
        " --summary {output.summary:q} --out {output.curves:q} --band {output.band:q}"
        " --top {output.top:q} 2> {log:q}"


rule causalbench:
    input:
        dataset=HERE / "dataset.h5ad",
        top=HERE / "top_pairs.tsv",
    output:
        HERE / "causalbench.tsv",
    log:
        HERE / "logs/causalbench.log",
    benchmark:
        HERE / "benchmarks/causalbench.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "truth"),
        runtime=need("runtime", "truth"),
    params:
        script=script("causalbench"),
        code=code("causalbench"),
    shell:
        "{params.script} --dataset {input.dataset:q} --top {input.top:q} --out {output:q}"
        " 2> {log:q}"


rule published:
    input:
        dataset=HERE / "dataset.h5ad",
        scores=files(Layout.scores),
    output:
        HERE / "published.tsv",
    log:
        HERE / "logs/published.log",
    benchmark:
        HERE / "benchmarks/published.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "published"),
        runtime=need("runtime", "published"),
    params:
        script=script("published"),
        code=code("published"),
    shell:
        "{params.script} --dataset {input.dataset:q} --scores {input.scores:q}"
        " --out {output:q} 2> {log:q}"


rule shifts:
    output:
        table=OUT / "shifts/shifts.tsv",
        png=report(OUT / "shifts/shifts.png", caption="../report/shifts.rst", category="shifts"),
        pdf=OUT / "shifts/shifts.pdf",
    log:
        SHARED / "logs/shifts.log",
    benchmark:
        SHARED / "benchmarks/shifts.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("shifts"),
        code=code("shifts"),
        seed=CONFIG.seed,
    shell:
        "{params.script} --seed {params.seed} --table {output.table:q}"
        " --figures {output.png:q} {output.pdf:q} 2> {log:q}"
