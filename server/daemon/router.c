#include "daemon/router.h"

#include <stdio.h>

#include "daemon/routes/routes.h"

const ncrf_route ncrf_routes[] = {
    {"POST", "/v1/tag", .steps = &ncrf_route_tag},
    {"GET", "/healthz", .answer = ncrf_route_health, .probe = true},
    {"GET", "/readyz", .answer = ncrf_route_ready, .probe = true},
    {"GET", "/metrics", .answer = ncrf_route_metrics_page, .probe = true},
    {"GET", "/v1/models", .answer = ncrf_route_models},
    {"GET", "/v1/models/{name}", .answer = ncrf_route_model},
    {"PUT", "/v1/models/{name}/pin", .steps = &ncrf_route_pin.steps},
    {"DELETE", "/v1/models/{name}/pin", .steps = &ncrf_route_unpin.steps},
    {"POST", "/v1/jobs", .steps = &ncrf_route_submit_job.steps},
    {"GET", "/v1/jobs", .steps = &ncrf_route_list_jobs.steps},
    {"GET", "/v1/jobs/{id}", .steps = &ncrf_route_show_job.steps},
    {"DELETE", "/v1/jobs/{id}", .steps = &ncrf_route_cancel_job.steps},
    {NULL, .path = "other"},
};
_Static_assert(NCRF_COUNT(ncrf_routes) <= NCRF_MAX_ROUTES, "each route needs its metrics");

static bool path_matches(const char *pattern, const char *path, ncrf_str *parameter)
{
    size_t head = strcspn(pattern, "{");
    if (pattern[head] == '\0')
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, head) != 0)
        return false;
    *parameter = (ncrf_str){path + head, strcspn(path + head, "/")};
    const char *tail = pattern + strcspn(pattern, "}") + 1;
    return parameter->size > 0 && strcmp(tail, parameter->data + parameter->size) == 0;
}

static void add_allowed(ncrf_reply *reply, const char *method)
{
    size_t used = strlen(reply->allow);
    (void)snprintf(reply->allow + used, sizeof reply->allow - used, "%s%s%s", used ? ", " : "",
                   method, strcmp(method, "GET") == 0 ? ", HEAD" : "");
}

const ncrf_route *ncrf_route_find(ncrf_exchange *exchange, const char *method, const char *path)
{
    ncrf_reply *reply = &exchange->reply;
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    const ncrf_route *route = ncrf_routes;
    for (; route->method; route++) {
        if (!path_matches(route->path, path, &exchange->parameter))
            continue;
        if (strcmp(route->method, wanted) == 0) {
            reply->allow[0] = '\0';
            exchange->steps = route->steps;
            if (route->steps && route->steps->run == ncrf_admin_run)
                ncrf_admin_authorize(exchange);
            return route;
        }
        add_allowed(reply, route->method);
    }
    if (reply->allow[0])
        ncrf_reply_problem(reply, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes only %s",
                           reply->allow);
    else
        ncrf_reply_problem(reply, MHD_HTTP_NOT_FOUND,
                           "there is no such path; text is tagged by POST /v1/tag");
    return route;
}
