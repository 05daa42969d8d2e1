rule figure:
    input:
        curves=HERE / "curves.tsv",
        band=HERE / "random_band.tsv",
    output:
        report(
            HERE / "curves.png",
            caption="../report/curves.rst",
            category="{dataset}",
            labels={"result": "curves"},
        ),
        HERE / "curves.pdf",
    log:
        HERE / "logs/figure.log",
    benchmark:
        HERE / "benchmarks/figure.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("figure"),
        code=code("figure"),
        title=ask(lambda layout, _: layout.title()),
    shell:
        "{params.script} --curves {input.curves:q} --band {input.band:q}"
        " --title {params.title:q} --out {output:q} 2> {log:q}"


rule provenance:
    input:
        download=downloaded,
        plan=HERE / "work/plan.json",
    output:
        HERE / "provenance.json",
    log:
        HERE / "logs/provenance.log",
    benchmark:
        HERE / "benchmarks/provenance.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("provenance"),
        code=code("provenance"),
        settings=as_json(parameters.whole_settings),
    shell:
        "{params.script} --settings {params.settings:q} --plan {input.plan:q}"
        " --download {input.download:q} --out {output:q} 2> {log:q}"


rule report:
    input:
        dataset=HERE / "dataset.h5ad",
        folds=HERE / "folds.tsv",
        truth=files(Layout.first_truth),
        provenance=HERE / "provenance.json",
        notes=files(Layout.notes),
        tables=files(Layout.report_tables),
    output:
        page=report(
            HERE / "report.html",
            caption="../report/page.rst",
            category="{dataset}",
            labels={"result": "interactive report"},
        ),
        answer=HERE / "work/answer.json",
    log:
        HERE / "logs/report.log",
    benchmark:
        HERE / "benchmarks/report.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb", "report"),
        runtime=need("runtime", "report"),
    params:
        script=script("report"),
        code=code("report"),
    shell:
        "{params.script} --dataset {input.dataset:q} --folds {input.folds:q}"
        " --truth {input.truth:q}"
        " --provenance {input.provenance:q} --notes {input.notes:q} --tables {input.tables:q}"
        " --out {output.page:q} --answer {output.answer:q} 2> {log:q}"


rule index:
    input:
        of_every_dataset(Layout.answer),
    output:
        OUT / "index.html",
    log:
        SHARED / "logs/index.log",
    benchmark:
        SHARED / "benchmarks/index.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=need("mem_mb"),
        runtime=need("runtime"),
    params:
        script=script("index"),
        code=code("report"),
    shell:
        "{params.script} --answers {input:q} --out {output:q} 2> {log:q}"
