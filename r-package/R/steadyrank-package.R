# arrow is loaded with the package, and so before Python, whose system libraries may be too old for it.

#' @details
#' Start with [sr_rank()] and [sr_audit()], on your own table or on [sr_example()]. [steadyrank_report] says what a
#' result holds, and [sr_settings] lists the arguments that every function shares.
#' @keywords internal
#' @importFrom arrow Table
"_PACKAGE"
