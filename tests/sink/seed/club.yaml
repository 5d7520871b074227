openapi: 3.0.3
info: {title: Club, version: "1"}
servers: [{url: "https://club.test/v2"}]
paths:
  /members:
    get:
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  members:
                    type: array
                    items:
                      type: object
                      required: [memberId, login, tier, country]
                      properties:
                        memberId: {type: integer, example: 1}
                        name: {type: string, example: Ann}
                        login: {type: string, example: ann@club.example}
                        tier: {type: string, enum: [gold, silver], example: gold}
                        country: {type: string, minLength: 3, example: Wales}
