# What plotnine works out for a figure when it draws it: each layer's rows, and each panel's limits and labels.
built_by_plotnine <- function(x, figure, ...) {
  drawn <- make_figure(x, figure, list(...))
  built <- reticulate::py_run_string(local = TRUE, "
def built(plot):
    from copy import deepcopy
    plot = deepcopy(plot)
    plot.draw()
    columns = 'PANEL x y xend yend xmin xmax ymin ymax label fill color'.split()
    cells = lambda column: column.astype(object).where(column.notna(), 'NA').tolist()
    side = lambda view: dict(range=[float(end) for end in view.range], labels=list(view.labels))
    return dict(
        layers=[{name: cells(layer.data[name]) for name in columns if name in layer.data} for layer in plot.layers],
        panels=[dict(x=side(panel.x), y=side(panel.y)) for panel in plot.layout.panel_params],
    )
")$built
  built(drawn)
}

sorted_rows <- function(layer, places) {
  rows <- list2DF(lapply(layer, unlist))
  rows[places] <- lapply(rows[places], function(x) round(as.numeric(x), 6))
  rows[do.call(order, rows[places]), , drop = FALSE]
}

expect_twins <- function(x, figure, ...) {
  plot <- ggplot2::autoplot(x, figure, ...)
  testthat::expect_s3_class(plot, "ggplot")
  testthat::expect_equal(plot$data, sr_plot_data(x, figure, ...))
  ours <- testthat::expect_no_warning(ggplot2::ggplot_build(plot))
  theirs <- built_by_plotnine(x, figure, ...)
  # In ggplot2 the names beside this diagram are axes, and no layers.
  if (figure == "critical_difference") {
    theirs$layers <- Filter(function(layer) !any(grepl("[0-9][)]$", unlist(layer$label))), theirs$layers)
  }
  testthat::expect_length(ours$data, length(theirs$layers))
  for (at in seq_along(theirs$layers)) {
    if (!nrow(ours$data[[at]])) next
    layer <- theirs$layers[[at]]
    names(layer) <- sub("color", "colour", names(layer))
    places <- setdiff(intersect(names(layer), names(ours$data[[at]])), c("label", "fill", "colour"))
    # The two give a ribbon different ends as its y, which neither draws.
    if ("ymin" %in% places) places <- setdiff(places, "y")
    a <- sorted_rows(ours$data[[at]], places)
    b <- sorted_rows(layer, places)
    testthat::expect_equal(a[places], b[places], ignore_attr = TRUE)
    if ("label" %in% names(b)) testthat::expect_equal(as.character(a$label), gsub("\u2212", "-", unlist(b$label)))
    for (name in intersect(c("fill", "colour"), names(b))) {
      # The two interpolate a gradient in different colour spaces.
      painted <- b[[name]] != "none"
      apart <- grDevices::col2rgb(a[[name]][painted]) - grDevices::col2rgb(b[[name]][painted])
      testthat::expect_lte(max(0, abs(apart)), 16)
    }
  }
  if (figure == "critical_difference") return()
  testthat::expect_length(ours$layout$panel_params, length(theirs$panels))
  for (at in seq_along(theirs$panels)) {
    for (side in c("x", "y")) {
      view <- ours$layout$panel_params[[at]][[side]]
      twin <- theirs$panels[[at]][[side]]
      testthat::expect_equal(view$continuous_range, sort(twin$range))
      if (is.character(view$scale$labels)) testthat::expect_equal(view$get_labels(), twin$labels)
    }
  }
}

with_holes <- function(methods, datasets) {
  values <- withr::with_seed(1, array(stats::runif(length(methods) * datasets), c(length(methods), datasets, 1)))
  values[1, 1, 1] <- NA
  dimnames(values) <- list(methods, paste("set", seq_len(datasets)), "gain")
  sr_read_scores(values + seq_along(methods) / length(methods), polarity = "higher")
}

test_that("each ggplot has the data, order, limits and colours of its plotnine twin", {
  run <- sr_rank(sr_example())
  figures <- sr_figures()
  others <- c("compare", "strata_agreement", "missing_agreement", "missing_effect", "control_check")
  of_one <- c("effects", "gaps", "standing")
  others <- c(others, of_one, "lab_agreement", "leave_one_group_out", "group_weight_sweep")
  for (figure in setdiff(figures$figure[figures$autoplot], others)) {
    expect_twins(run, figure)
  }
  for (figure in of_one) expect_twins(run, figure, method = "knn")
  halves <- split(sr_example(), sr_example()$dataset.source == "bundled")
  expect_twins(sr_merge(list(ours = halves[[1]], theirs = halves[[2]])), "lab_agreement")
  expect_twins(run, "group_weight_sweep", group = "runtime")
  expect_twins(run, "strata_agreement", by = "source")
  expect_twins(sr_compare(run, sr_rank(run, pooling = "median")), "compare")
})

test_that("the twins also agree on holes, highlights, and more methods and datasets than fit", {
  scores <- with_holes(paste("method", 1:70), 60)
  for (figure in c("bootstrap", "dataset_struggle", "missing_effect", "critical_difference", "performance_profile")) {
    expect_twins(scores, figure, highlight = "method 2")
  }
  for (figure in c("dataset_concordance", "missing_agreement")) expect_twins(scores, figure)
  expect_twins(with_holes(paste("method", 1:300), 5), "bootstrap")
})

test_that("names stay text", {
  names <- c("stop('run')", "NA", "007", "x^2", "`a b`", "{1 + 1}", "TRUE")
  scores <- with_holes(names, 8)
  withr::local_pdf(NULL)
  for (figure in c("bootstrap", "dataset_struggle", "critical_difference", "pooling_effect", "performance_profile")) {
    plot <- ggplot2::autoplot(scores, figure)
    expect_setequal(levels(plot$data$method), names)
    expect_no_warning(print(plot))
  }
  expect_setequal(ggplot2::get_guide_data(ggplot2::autoplot(scores), "y")$.label, names)
})

test_that("themes, patchwork and ggsave() work", {
  skip_if_not_installed("patchwork")
  run <- sr_rank(sr_example())
  intervals <- ggplot2::autoplot(run, title = "Ranks") + ggplot2::theme_bw()
  expect_equal(intervals$labels$title, "Ranks")
  expect_equal(ggplot2::get_guide_data(intervals, "y")$.label, run$ranking$method)
  path <- withr::local_tempfile(fileext = ".pdf")
  both <- patchwork::wrap_plots(intervals, ggplot2::autoplot(run, "pooling_effect"))
  expect_no_warning(ggplot2::ggsave(path, both, width = 12, height = 4))
  expect_gt(file.size(path), 5000)
})

test_that("a value that is a rounding error past a limit keeps its colour and its place", {
  plot <- ggplot2::autoplot(sr_example(), "pairwise_superiority")
  plot$data$lead[1:2] <- c(1 + 2e-16, -1 - 2e-16)
  expect_equal(ggplot2::layer_data(plot, 1)$fill[1:2], c("#2166AC", "#B2182B"))
  plot <- ggplot2::autoplot(sr_example(), "funky_heatmap")
  for (aesthetic in c("size", "alpha")) expect_equal(plot$scales$get_scales(aesthetic)$oob(1 + 2e-16, 0:1), 1)
})

test_that("the names of a critical-difference diagram are axes, which no size or theme clips", {
  names <- paste(strrep("a long name", 3), 1:5)
  plot <- ggplot2::autoplot(with_holes(names, 8), "critical_difference") + ggplot2::theme_bw()
  labels <- c(ggplot2::get_guide_data(plot, "y")$.label, ggplot2::get_guide_data(plot, "y.sec")$.label)
  expect_setequal(sub(" [(].*", "", labels), names)
})

test_that("a name is aligned with its point in the figure of quality and cost", {
  plot <- ggplot2::autoplot(sr_example(), "quality_and_cost")
  names <- ggplot2::layer_data(plot, length(plot$layers))
  expect_true(all(c(names$hjust, names$vjust) %in% c(0, 0.5, 1)))
})
