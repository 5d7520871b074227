swagger: 2.0
host: pets.test
basePath: /api/
produces: [application/json]
paths:
  /pets:
    get:
      parameters:
        - {name: ids, in: query, required: true, type: array, items: {type: integer}}
      responses:
        200: {description: Fine, schema: {type: array}, examples: {application/json: [1]}}
    post:
      parameters:
        - {name: pet, in: body, required: true, schema: {$ref: '#/definitions/A%20pet~0'}}
    put:
      parameters:
        - {name: age, in: formData, required: true, type: integer}
        - {name: 'toys[]', in: formData, type: array, collectionFormat: pipes, items: {type: integer}}
        - {name: photo, in: formData, type: file}
definitions:
  A pet~: {type: object, required: [name]}
