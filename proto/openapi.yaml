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
              tokens: {$ref: "#/components/schemas/Strings"}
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
        tokenizer: {enum: [learned, rules]}
        backend: {type: string, description: What runs it now., examples: [cuda, cpu, reference]}
        device: {type: string, description: "The GPU's name, if it was loaded onto one."}
        device_bytes: {type: integer, description: The memory that it takes there.}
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
