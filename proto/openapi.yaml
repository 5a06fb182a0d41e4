openapi: 3.1.0
info:
  title: ncrfd
  summary: A part-of-speech tagging server.
  description: >-
    Every GET route also takes HEAD. An unknown path is a 404, and a wrong method a 405 with
    `Allow`, both in the form of `Problem`.
  version: 0.1.0
  license: {name: MIT, identifier: MIT}
servers:
  - url: http://127.0.0.1:8080
security: []

paths:
  /v1/tag:
    post:
      operationId: tag
      summary: Tag sentences
      requestBody:
        required: true
        description: JSON in UTF-8, under any content type but `text/plain`.
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TagRequest"}
            example: {sentences: [[Dogs, bark, "."]]}
      responses:
        "200":
          description: One element for each sentence sent, in order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TagReply"}
        "400":
          $ref: "#/components/responses/Problem"
          description: The body is not a valid request, or names no model where one is needed.
        "404":
          $ref: "#/components/responses/Problem"
          description: The model that the request names is not loaded.
        "413":
          $ref: "#/components/responses/Problem"
          description: The request is past a size limit, which `detail` names.
        "415":
          $ref: "#/components/responses/Problem"
          description: The content type is `text/plain`.
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/models:
    get:
      operationId: listModels
      summary: List the loaded models
      responses:
        "200":
          description: The models, in order of name.
          content:
            application/json:
              schema:
                type: object
                required: [models]
                properties:
                  models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/models/{name}:
    get:
      operationId: getModel
      summary: Describe one model
      parameters:
        - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
      responses:
        "200":
          description: The version that is served now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Model"}
        "404":
          $ref: "#/components/responses/Problem"
          description: No such model is loaded.
        "503": {$ref: "#/components/responses/Unavailable"}

  /healthz:
    get:
      operationId: health
      summary: Whether the daemon is alive
      responses:
        "200": {$ref: "#/components/responses/Ok"}

  /readyz:
    get:
      operationId: ready
      summary: Whether a model is loaded and the daemon is not draining
      responses:
        "200": {$ref: "#/components/responses/Ok"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: The text format, version 0.0.4.
          content:
            text/plain:
              schema: {type: string}

components:
  responses:
    Ok:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {const: ok}
    Problem:
      description: The request failed.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Unavailable:
      description: The daemon is busy, is shutting down, or has no model for the request yet.
      headers:
        Retry-After:
          description: Seconds to wait before trying again.
          required: true
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}

  schemas:
    Name:
      type: string
      pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
    Version:
      type: integer
      minimum: 1
    Strings:
      type: array
      items: {type: string}

    TagRequest:
      type: object
      required: [sentences]
      additionalProperties: false
      properties:
        sentences:
          type: array
          items:
            oneOf:
              - $ref: "#/components/schemas/Strings"
                description: Tokens, which are tagged as they are.
              - type: string
                description: One sentence, which is split at white space.
        model:
          $ref: "#/components/schemas/Name"
          description: Needed when several models are loaded and none is the default.

    TagReply:
      type: object
      required: [model, version, sentences]
      properties:
        model: {$ref: "#/components/schemas/Name"}
        version: {$ref: "#/components/schemas/Version"}
        sentences:
          type: array
          items:
            type: object
            required: [tokens, tags]
            properties:
              tokens: {$ref: "#/components/schemas/Strings"}
              tags: {$ref: "#/components/schemas/Strings"}
              offsets:
                description: For a string, the code points at which each token starts and ends.
                type: array
                items: {type: array, items: {type: integer, minimum: 0}, minItems: 2, maxItems: 2}

    Model:
      type: object
      required: [name, version, tags, backend, kernel, bytes]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        version: {$ref: "#/components/schemas/Version"}
        tags: {$ref: "#/components/schemas/Strings"}
        backend: {type: string, examples: [cpu, reference]}
        kernel: {type: string, examples: [avx512, avx2, portable, plain]}
        bytes: {type: integer, description: The memory that the compiled model takes.}
        method: {type: string, examples: [ncrf-ae]}
        created: {type: string, format: date-time}
        dev: {type: object, description: "Scores on held-out data, such as `accuracy`."}

    Problem:
      description: RFC 9457.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The cause, and its place in the request."}
