openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders:
    get:
      responses:
        "200":
          content:
            text/csv: {example: "id,amount\n"}
            application/json:
              schema: {type: object, properties: {total: {type: integer}}}
              examples:
                wrong: {value: {total: many}}
                right: {value: {total: 2, has_more: true, next_cursor: abc}}
        "400": {$ref: "#/components/responses/Wrapped"}
    post:
      requestBody:
        content: {application/json: {schema: {type: object}}}
      responses:
        "200": {description: It was there}
        "201":
          headers:
            x-left: {required: true, schema: {type: integer, minimum: 5, maximum: 5}}
            x-note: {required: true, schema: {type: string, example: "one\r\nx-second: line"}}
            x-optional: {schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "400": {$ref: "#/components/responses/Wrapped"}
        "409":
          content:
            application/problem+json:
              schema:
                properties: {type: {format: uri}, title: {type: string}, status: {type: integer}}
        "410":
          content: {application/json: {schema: {type: object, additionalProperties: false}}}
        "412":
          content:
            application/json:
              schema: {type: object, required: [why], properties: {why: {type: string}}, additionalProperties: false}
        "422":
          content:
            application/json:
              schema:
                required: [message]
                properties:
                  message: {type: string}
                  errors:
                    type: array
                    items: {required: [code], properties: {code: {enum: [missing, invalid]}, field: {type: string}}}
  /orders/{order_id}:
    parameters: [{name: order_id, in: path, required: true, schema: {type: string}}]
    get:
      responses:
        "301": {description: Moved}
        2XX:
          content: {application/json: {schema: {properties: {data: {$ref: "#/components/schemas/Order"}}}}}
    delete:
      responses:
        "204":
          content: {application/json: {schema: {type: object}}}
  /moved:
    get:
      responses:
        "302": {description: Moved}
        default: {$ref: "#/components/responses/Wrapped"}
  /impossible:
    get:
      responses:
        "200":
          content: {application/json: {schema: {type: integer, minimum: 2, maximum: 1}}}
components:
  schemas:
    Order:
      type: object
      properties:
        id: {type: integer}
        amount: {type: integer}
        state: {enum: [open, paid]}
        pin: {type: string, writeOnly: true}
        box: {properties: {size: {type: integer}, pin: {type: string, writeOnly: true}}}
  responses:
    Wrapped:
      content:
        application/json:
          schema:
            required: [error]
            properties:
              error:
                required: [type]
                properties:
                  type: {enum: [api_error, invalid_request_error]}
                  message: {type: string}
                  code: {type: string}
                  param: {type: string}
                  source: {required: [id], properties: {id: {type: string}}}
