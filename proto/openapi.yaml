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
      summary: Tag text or tokens
      description: The query string goes only with a `text/plain` body, and holds TagRequest's options.
      parameters:
        - {name: model, in: query, schema: {$ref: "#/components/schemas/Name"}}
        - {name: confidence, in: query, schema: {type: boolean}}
        - {name: nbest, in: query, schema: {type: integer, minimum: 1}}
        - {name: offset_unit, in: query, schema: {$ref: "#/components/schemas/OffsetUnit"}}
        - {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}}
        - name: lexicon
          in: query
          content: {application/json: {schema: {$ref: "#/components/schemas/Lexicon"}}}
        - name: allowed
          in: query
          content: {application/json: {schema: {$ref: "#/components/schemas/Allowed"}}}
      requestBody:
        required: true
        description: UTF-8. It is JSON under any content type but `text/plain`.
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TagRequest"}
            example: {text: Dogs bark.}
          text/plain:
            schema: {type: string, description: Running text.}
      responses:
        "200":
          description: One element for each sentence, in order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TagReply"}
            text/plain:
              schema: {type: string, description: "CoNLL-U, if `format` asks for it."}
        "400":
          $ref: "#/components/responses/Problem"
          description: The request is not valid, leaves no path, or names no model where one is needed.
        "404":
          $ref: "#/components/responses/Problem"
          description: The model that the request names is not loaded.
        "413":
          $ref: "#/components/responses/Problem"
          description: The request is past a size limit, which `detail` names.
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

  /v1/models/{name}/pin:
    parameters:
      - {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    put:
      operationId: pinModel
      summary: Serve one version, on every daemon that shares the models folder
      security: [{admin: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [version]
              additionalProperties: false
              properties:
                version: {$ref: "#/components/schemas/Version"}
      responses:
        "200": {$ref: "#/components/responses/Pin"}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/AdminOff"}
        "404": {$ref: "#/components/responses/Problem", description: No such model or version.}
        "409": {$ref: "#/components/responses/Problem", description: The version does not verify.}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: unpinModel
      summary: Follow the newest version again
      security: [{admin: []}]
      responses:
        "200": {$ref: "#/components/responses/Pin"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/AdminOff"}
        "404": {$ref: "#/components/responses/Problem", description: No such model.}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/jobs:
    post:
      operationId: submitJob
      summary: Queue a retraining job
      security: [{admin: []}]
      parameters:
        - name: Idempotency-Key
          in: header
          description: A repeated key gives the job that it first made.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: job.schema.json}
      responses:
        "202": {$ref: "#/components/responses/Job", description: The job is stored.}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/AdminOff"}
        "409": {$ref: "#/components/responses/Problem", description: The key is another request's.}
        "413": {$ref: "#/components/responses/Problem", description: The job is over 64 KiB.}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: listJobs
      summary: List jobs, newest first
      security: [{admin: []}]
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: cursor, in: query, description: The last page's `next`., schema: {type: string}}
      responses:
        "200":
          description: One page. Its jobs have no `curve`.
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next: {type: [string, "null"]}
        "400": {$ref: "#/components/responses/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/AdminOff"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getJob
      summary: Show a job
      security: [{admin: []}]
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/AdminOff"}
        "404": {$ref: "#/components/responses/Problem", description: No such job.}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: cancelJob
      summary: Cancel a job
      security: [{admin: []}]
      responses:
        "200": {$ref: "#/components/responses/Job", description: The job is cancelled.}
        "202": {$ref: "#/components/responses/Job", description: Its worker will stop it.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/AdminOff"}
        "404": {$ref: "#/components/responses/Problem", description: No such job.}
        "409": {$ref: "#/components/responses/Problem", description: It has ended in another way.}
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
  securitySchemes:
    admin: {type: http, scheme: bearer, description: The value of NCRF_ADMIN_TOKEN or the token file.}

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
    Unauthorized: {$ref: "#/components/responses/Problem", description: The token is missing or wrong.}
    AdminOff: {$ref: "#/components/responses/Problem", description: The daemon has no admin token.}
    Job:
      description: The job's record.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Pin:
      description: The version that daemons will serve from their next poll.
      content:
        application/json:
          schema:
            type: object
            required: [name, pinned, version]
            properties:
              name: {$ref: "#/components/schemas/Name"}
              pinned: {type: boolean}
              version: {type: [integer, "null"]}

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

    Probability:
      type: number
      minimum: 0
      maximum: 1
    OffsetUnit: {enum: [codepoint, utf16, byte], default: codepoint}
    Format: {enum: [json, conllu], default: json}
    TagSet:
      type: array
      minItems: 1
      items: {type: string}
    Lexicon:
      description: The tags that a word may take, wherever it comes.
      type: object
      additionalProperties: {$ref: "#/components/schemas/TagSet"}
    Allowed:
      description: The tags that single tokens of the reply may take.
      type: array
      items:
        type: object
        required: [sentence, token, tags]
        additionalProperties: false
        properties:
          sentence: {type: integer, minimum: 0}
          token: {type: integer, minimum: 0}
          tags: {$ref: "#/components/schemas/TagSet"}

    TagRequest:
      type: object
      oneOf: [{required: [text]}, {required: [sentences]}]
      additionalProperties: false
      properties:
        text:
          type: string
          description: Running text, which is cut into sentences and words.
        sentences:
          type: array
          items:
            oneOf:
              - type: array
                description: Tokens, which are tagged as they are.
                items:
                  oneOf:
                    - type: string
                    - $ref: "#/components/schemas/Strings"
                      description: A token's columns, as many as the model reads.
              - type: string
                description: One sentence, which is cut into words.
        model:
          $ref: "#/components/schemas/Name"
          description: Needed when several models are loaded and none is the default.
        confidence: {type: boolean, default: false}
        nbest: {type: integer, minimum: 1, description: "At most the daemon's `max_nbest`."}
        lexicon: {$ref: "#/components/schemas/Lexicon"}
        allowed: {$ref: "#/components/schemas/Allowed"}
        offset_unit: {$ref: "#/components/schemas/OffsetUnit"}
        format: {$ref: "#/components/schemas/Format"}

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
              tokens:
                description: As they were sent. For a model of several columns, each is an array.
                type: array
                items: {oneOf: [{type: string}, {$ref: "#/components/schemas/Strings"}]}
              tags: {$ref: "#/components/schemas/Strings"}
              offsets:
                description: For a string, where each token starts and ends, in `offset_unit`.
                type: array
                items: {type: array, items: {type: integer, minimum: 0}, minItems: 2, maxItems: 2}
              confidence:
                description: The probability of each tag.
                type: array
                items: {$ref: "#/components/schemas/Probability"}
              nbest:
                description: The most probable sequences, best first.
                type: array
                items:
                  type: object
                  required: [tags, probability]
                  properties:
                    tags: {$ref: "#/components/schemas/Strings"}
                    probability: {$ref: "#/components/schemas/Probability"}

    Model:
      type: object
      required: [name, version, tags, backend, kernel, bytes]
      properties:
        name: {$ref: "#/components/schemas/Name"}
        version: {$ref: "#/components/schemas/Version"}
        tags: {$ref: "#/components/schemas/Strings"}
        columns: {type: integer, description: How many columns it reads in each token.}
        tokenizer: {enum: [learned, rules]}
        backend: {type: string, description: What runs it now., examples: [cuda, cpu, reference]}
        device: {type: string, description: "The GPU's name, if it was loaded onto one."}
        device_bytes: {type: integer, description: The memory that it takes there.}
        kernel: {type: string, examples: [avx512, avx2, portable, plain]}
        bytes: {type: integer, description: The memory that the compiled model takes.}
        method: {type: string, examples: [ncrf-ae]}
        created: {type: string, format: date-time}
        dev: {type: object, description: "Scores on held-out data, such as `accuracy`."}

    Job:
      type: object
      required: [id, state, model, attempts, created]
      properties:
        id: {type: string}
        state: {enum: [queued, running, succeeded, rejected, failed, cancelled]}
        model: {type: string}
        request: {type: object}
        attempts: {type: integer}
        created: {type: string, format: date-time}
        started: {type: string, format: date-time}
        finished: {type: string, format: date-time}
        cancel_requested: {type: boolean}
        progress:
          type: object
          properties:
            stage: {type: string}
            fraction: {type: number}
            epoch: {type: integer}
            loss: {type: [number, "null"]}
            dev_accuracy: {type: [number, "null"]}
            seconds_left: {type: [number, "null"]}
        curve:
          type: array
          items:
            type: object
            properties:
              epoch: {type: integer}
              loss: {type: [number, "null"]}
              dev_accuracy: {type: [number, "null"]}
        notes: {type: array, items: {type: string}}
        version: {$ref: "#/components/schemas/Version"}
        dev_accuracy: {type: number}
        gate: {type: object, description: The manifest's member of that name.}
        kept: {type: string, description: "Where a rejected model is, in the models folder."}
        error: {type: string}
        last_error: {type: string}

    Problem:
      description: RFC 9457.
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: "The cause, and its place in the request."}
